description: Controls only, on all 116 AndroidWorld tasks, with the published success rates beside ours. Needs an emulator; name a paper's model with --backbone.
env: android
# The papers report on the whole benchmark, so the tasks with a known fault are in.
tasks: ["*", "tag:known_fault"]
memory: [none, tsr, agentprog]
arms: [control]
progress: steps
backbone: "anthropic:claude-sonnet-5-5"
watchdog: 3600
# The TSR paper's baseline has the working history and no note, as `none` has here. Its figures are second-hand.
published:
  - {memory: none, success: 0.6121, model: Qwen3.5-plus, source: "arXiv:2607.00502"}
  - {memory: none, success: 0.5172, model: Kimi-k2.5, source: "arXiv:2607.00502"}
  - {memory: tsr, success: 0.5776, model: Qwen3.5-plus, source: "arXiv:2607.00502"}
  - {memory: tsr, success: 0.5517, model: Kimi-k2.5, source: "arXiv:2607.00502"}
  - {memory: agentprog, success: 0.780, model: Gemini-2.5-Pro, source: "arXiv:2512.10371"}
