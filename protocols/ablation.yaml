description: What `resume ablate` starts from when it is given no run. The checkpoint format on one short template for each role.
env: office
tasks: [pay-invoices, one-time-code, declined-cards, restore-setting]
seeds: 5
memory: [checkpoint]
cuts: [25, 50, 75]
arms: [wipe]
