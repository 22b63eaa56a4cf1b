# From advice_lab's lines to a table and the targets.

def percent: 100 * . | round;
def shares: "\(.cpu | percent)/\(.runnable | percent)/\(.contended | percent)/\(.blocked | percent)";
# What ten seconds should show, for the workloads that do not mislead.
def right_verdict: {cpu: "cpu_bound", mixed: "undersized", sleep: "undersized", socket: "undersized",
  own_future: "undersized", mutex: "contended", connections: "contended"}[.kind];

if .kind == "cost" then
  target("reporting and sampling, \(.active) busy threads, % of a core"; .percent_of_a_core; "<=";
    # Ten times the threads may cost twice as much: every report reads each thread's counts.
    if .threads <= 200 then 0.5 else 1 end)
else
  ([.sweep[]] | max) as $best
  | ([.sweep | to_entries[] | select(.value >= 0.9 * $best) | .key | tonumber] | min) as $least
  | .advice[-1].recommended_threads as $advised
  | "\(.kind) from \(.threads): \(.advice | map("\(.verdict) \(.recommended_threads)") | join(", "))",
    "  cpu/runnable/contended/blocked: measured \(.measured | shares), truth \(.truth | shares)",
    "  best \($best | round) a second; 90% of it from \($least) threads; textbook size \($cpus * (1 - .truth.runnable) / ([.truth.cpu, 0.00001] | max) | round)",
    (select(right_verdict)
      | target("\(.kind), breakdown's worst error, points";
          [.measured as $measured | .truth | to_entries[] | 100 * (.value - $measured[.key]) | fabs] | max; "<="; 10),
        target("\(.kind), wrong verdicts at ten seconds";
          if .verdict_at_ten_seconds == right_verdict then 0 else 1 end; "<="; 0)),
    target("\(.kind), advised size's share of the best"; .sweep["\($advised)"] / $best; ">="; 0.9),
    target("\(.kind), advised threads"; $advised; "<="; [1.5 * $least, $least + 2] | max)
end
