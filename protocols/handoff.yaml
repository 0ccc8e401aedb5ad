description: One backbone writes the note and another resumes, as a writer × reader table. Name models with --backbone A,B --successor A,B.
env: office
tasks: [pay-invoices, one-time-code, declined-cards, restore-setting]
memory: [checkpoint, summary]
cuts: [50]
arms: [wipe]
backbone: [reference, "reference:slip=0.03"]
successor: [reference, "reference:slip=0.03"]
