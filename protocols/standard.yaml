description: Seven formats at three cuts, on every office template. At least 50 tasks for each format and cut.
env: office
tasks: ["*"]
seeds: 2
memory: [checkpoint, last-n, tsr, agentprog, androtmem, frames, none]
cuts: [25, 50, 75]
# `none` is the floor here. For each format's own floor and note lift, add --arms wipe,blank.
arms: [wipe]
