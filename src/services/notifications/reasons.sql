-- Why a job was skipped, cancelled or cut off, by locale. A handler may give its reason so. The engine stores its own
-- reasons in English alone, and they are translated here, which also covers those that earlier releases stored.
create or replace function cronqueue.localized_reason(p_details jsonb) returns jsonb language sql stable as $$
  select coalesce(p_details -> 'localizedReason', (
    select cronqueue.worded(english, hungarian) from (values
      ('It was cancelled.', 'Valaki visszavonta.'),
      ('Its batch was cancelled.', 'A kötegét visszavonták.'),
      ('Its backfill was cancelled.', 'A pótlását visszavonták.'),
      ('Its schedule was removed.', 'Az ütemezése megszűnt.'),
      ('Its tenant is being erased.', 'Az ügyfél adatainak törlése folyamatban van.'),
      ('The schedule''s next slot replaced it.', 'Az ütemezés következő időpontja a helyére lépett.'),
      ('A job that it waited for did not succeed.', 'Nem sikerült az a feladat, amelyre várt.'),
      ('It was due before today and had not started.', 'Korábbi napon lett volna esedékes, de nem indult el.'),
      ('Its instance was shutting down.', 'A szerver közben leállt.'),
      ('Its worker could not renew its lease.', 'A feldolgozója nem érte el az adatbázist.'),
      ('Its worker stopped answering.', 'A feldolgozója nem adott életjelet.'),
      ('entitlement', 'A felhasználó nem jogosult erre a funkcióra.')) known(english, hungarian)
    where english = p_details ->> 'reason'))
$$;
