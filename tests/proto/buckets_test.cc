#include "proto/buckets.h"

#include <gtest/gtest.h>

#include <cmath>

namespace poolwatch::contract::buckets {
namespace {

TEST(Buckets, BoundsAreThoseOfNativeHistogramsAtSchemaThree) {
  for (std::size_t bucket = 0; bucket + 1 < kCount; ++bucket) {
    EXPECT_DOUBLE_EQ(upper_bound(bucket), std::exp2(-20 + static_cast<double>(bucket) / 8));
  }
  EXPECT_EQ(upper_bound(kCount - 2), 1024);
  EXPECT_TRUE(std::isinf(upper_bound(kCount - 1)));
}

TEST(Buckets, ABoundBelongsToItsBucketAndTheNextValueToTheNext) {
  for (std::size_t bucket = 0; bucket + 1 < kCount; ++bucket) {
    const double bound = upper_bound(bucket);
    EXPECT_EQ(index_of(std::nextafter(bound, 0.0)), bucket);
    EXPECT_EQ(index_of(bound), bucket);
    EXPECT_EQ(index_of(std::nextafter(bound, HUGE_VAL)), bucket + 1);
  }
}

TEST(Buckets, ValuesOutOfRangeGoToTheEnds) {
  EXPECT_EQ(index_of(0), 0U);
  EXPECT_EQ(index_of(-1), 0U);
  EXPECT_EQ(index_of(HUGE_VAL), kCount - 1);
}

}  // namespace
}  // namespace poolwatch::contract::buckets
