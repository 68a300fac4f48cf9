package model

// TimingRevision numbers the rules of docs/timing.md, which states it too. Raise
// it with any change that moves an event of a scenario that ran before.
const TimingRevision = 1
