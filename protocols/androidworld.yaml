description: Seven formats and two models on the AndroidWorld tasks of 8 or more optimal steps, less those with a known fault. 88 tasks for each cell; needs emulators, and costs real money, so plan it first.
env: android
tasks: ["*"]
min_length: 8
seeds: 2
memory: [checkpoint, last-n, tsr, agentprog, androtmem, frames, none]
cuts: [25, 50, 75]
arms: [wipe]
progress: steps
backbone: ["anthropic:claude-sonnet-5-5", "openai:gpt-6.2-sol"]
# Connecting and setting a task up can record nothing for many minutes. Each device call has its own limit.
watchdog: 3600
