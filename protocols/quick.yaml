description: Seven formats at three cuts, on one short template for each role. A few minutes on two cores.
env: office
tasks: [pay-invoices, one-time-code, declined-cards, restore-setting]
seeds: 2
memory: [checkpoint, last-n, tsr, agentprog, androtmem, frames, none]
cuts: [25, 50, 75]
arms: [wipe]
