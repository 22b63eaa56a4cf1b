# From Google Benchmark's JSON, whose names are CASE/SHAPE/POOL, to a table and the targets.

def peers: ["folly", "tbb", "asio", "by_hand"];
def best_peer: [.[peers[]].items_per_second // empty] | max;
def ratio($ours): .[$ours].items_per_second / best_peer;
def geometric_mean: map(log) | add / length | exp;

(reduce (.benchmarks[] | select(.aggregate_name == "median" or .repetitions == 1)) as $run
  ({}; setpath($run.run_name | split("/")[:3]; $run))) as $cases
| ["1x2", "1x16", "4x8", "4x160"] as $shapes
| "Millions of tasks a second:",
  ($cases | del(.low_load) | to_entries | sort_by(.key)[] | .key as $case
    | .value | to_entries | sort_by(.key)[]
    | "  \($case) \(.key): " + (.value | to_entries | sort_by(.key)
      | map("\(.key) \(.value.items_per_second / 1e3 | round / 1e3)") | join(", "))),
  "At one task a millisecond, microseconds:",
  ($cases.low_load[] | to_entries[]
    | "  \(.key): to start \(.value.wake_us | rounded), CPU \(.value.cpu_us | rounded)"),
  "Ratios to the fastest peer:",
  target("post, geometric mean"; [$cases.post[$shapes[]] | ratio("poolwatch")] | geometric_mean; ">="; 3),
  ($shapes[] | target("post \(.)"; $cases.post[.] | ratio("poolwatch"); ">="; 2)),
  ($shapes[] | target("post \(.), tagged and watched"; $cases.post[.] | ratio("tagged"); ">="; 1)),
  (("capture128", "capture1024", "submit", "submit_get") as $case | $cases[$case] | to_entries[]
    | target("\($case) \(.key)"; .value | ratio("poolwatch"); ">="; 1)),
  ({"post 32x4": $cases.post["32x4"], "work10us 1x8": $cases.work10us[], "tree 1x4": $cases.tree[]}
    | to_entries[] | target("\(.key), where within 5% is a tie"; .value | ratio("poolwatch"); ">="; 0.95)),
  (("wake_us", "cpu_us") as $cost | $cases.low_load[]
    | target("low load, \($cost) over Asio's"; .poolwatch[$cost] / .asio[$cost]; "<="; 1.1)),
  target("wrap, 1 thread"; $cases.wrap["1"] | ratio("poolwatch"); ">="; 3),
  target("wrap, 2 threads"; $cases.wrap["2"] | ratio("poolwatch"); ">="; 6)
