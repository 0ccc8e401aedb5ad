description: AgentProg with and without its pruned history and loop retrieval across the cut. The difference is what it owes to state that it does not declare.
env: office
tasks: [pay-invoices, one-time-code, declined-cards, restore-setting, find-supplier, offer-slots]
memory: [agentprog, agentprog+history]
cuts: [25, 50, 75]
arms: [wipe]
