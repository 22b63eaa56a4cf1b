#include <google/protobuf/descriptor.h>
#include <google/protobuf/wrappers.pb.h>

#include "work.h"

int main() {
  google::protobuf::Int32Value result;
  result.set_value(do_work());
  return result.GetDescriptor()->name() == "Int32Value" ? result.value() : 3;
}
