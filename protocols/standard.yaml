description: Seven formats at three cuts, on every office template, with the blank arm. At least 50 tasks for each format and cut.
env: office
tasks: ["*"]
seeds: 2
memory: [checkpoint, last-n, tsr, agentprog, androtmem, frames, none]
cuts: [25, 50, 75]
arms: [wipe, blank]
