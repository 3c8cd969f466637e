// The library is large and most apps have no rule, so it loads on first use. A timing is read synchronously, which
// rules out import(). This file is CommonJS because a plain require is the only lazy form that bundlers follow.
exports.loadRRuleLibrary = () => require("rrule-temporal")
