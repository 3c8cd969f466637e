export function loadRRuleLibrary(): typeof import("rrule-temporal")
