description: Resumability against load, from 3 entries to 400, under six kinds of pressure. It gives each format's capacity.
env: office
tasks: ["tag:pressure"]
load: 1-5
# The control keeps every earlier screen as text, so it can look up what a successor can get only from its note.
context: full
seeds: 1
memory: [checkpoint, tsr, none]
# The whole load is gone and still needed at 25, 50 and 75% alike, so one cut is enough for the curve.
cuts: [50]
arms: [wipe, oracle]
