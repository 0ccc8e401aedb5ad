description: One, two and three wipes in an episode, evenly spaced from 25% on.
env: office
tasks: [pay-invoices, one-time-code, declined-cards, restore-setting]
memory: [checkpoint, summary, last-n]
cuts: [25]
arms: [wipe]
relay: [1, 2, 3]
