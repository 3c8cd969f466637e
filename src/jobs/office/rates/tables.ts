export const rateTables = `
create table office.exchange_rate (
  currency text not null,
  day date not null,
  rate numeric not null, -- MNB's, in forints for one unit
  month_average numeric, -- of the rates published from the first of the month up to this day
  year_average numeric,
  primary key (currency, day)
);
create index exchange_rate_day on office.exchange_rate (day);

-- Weekdays on which MNB published nothing, so that they are not taken for gaps.
create table office.rate_holiday (day date primary key);
`
