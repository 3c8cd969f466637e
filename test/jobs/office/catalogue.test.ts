// The jobs' suites share one file, and with it one embedded database, which takes seconds to open.
import "./documents/doc-text.suite.ts"
import "./mail/accounts.suite.ts"
import "./mail/email-task.suite.ts"
import "./mail/outgoing.suite.ts"
import "./rates/jobs.suite.ts"
import "./tax/jobs.suite.ts"
import "./upkeep/upkeep.suite.ts"
