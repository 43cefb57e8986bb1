package birthday

// PendingByDayQuery is exported so that the benchmark can check its query plan.
const PendingByDayQuery = pendingByDayQuery
