/** A label rule with no company holds for every company. */
export const rulesForAll = `alter table office.label_rule alter company_id drop not null;`
