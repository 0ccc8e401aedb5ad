description: Resumability against the size of the note, as a curve.
env: office
tasks: [pay-invoices, one-time-code, declined-cards, restore-setting]
memory: [checkpoint, summary]
cuts: [50]
arms: [wipe]
note_budget: [60, 120, 250, 500, 4000]
