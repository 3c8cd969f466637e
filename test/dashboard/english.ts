/** Common English words, and the product's own terms. None is also a Hungarian word, as "is", "be" and "most" are. */
const englishWords = new Set(
  `about account accounts active add added after again ago all already an and another any are as at attempt attempts
   back batch because been before being but by can cancel cancelled cannot change changed check choose close companies
   company could credentials day days debt delete did document documents does done down download each edit empty
   error every expected fail failed failing failure failures file files for found from give had have here hour hours how
   if in inactive into invalid invoice invoices it its job jobs last loading many message minute minutes missing month
   more must name never new next none not nothing now of off on once one only open or other out page password paused
   please queued rate rates read ready refused remove removed request retry return returns run running runs save
   saved schedule scheduled search see send sent server set should show since skipped some started still stopped succeeded
   sync tax tenant tenants than that the their them then there these they this time to today too try unknown until up
   upload use user wait waiting was we week were what when where which while who why will with without wrong yes yet you your`.split(
    /\s+/,
  ),
)

/** What is written in the same way in any language: commands, addresses, codes in capitals, files and functions. */
const neutral =
  /`[^`]*`|\S*[@/]\S*|\b[A-Z\d]+(?:_[A-Z\d]+)+\b|\S+\.(?:pdf|csv|xlsx|xml|zip|yaml)\b|\b[A-Z]\w+\.[a-z]\w+/g

/** The lines of a text that have an English word, or one of the names that people are not to see. */
export const linesInEnglish = (text: string, unwanted: ReadonlySet<string> = new Set()): Array<string> =>
  text.split("\n").flatMap((line) => {
    const english = (line.replace(neutral, " ").match(/[\p{L}\d_-]+/gu) ?? []).filter((word) =>
      englishWords.has(word.toLowerCase()),
    )
    const found = [...english, ...(line.match(/[\p{L}\d_-]+/gu) ?? []).filter((word) => unwanted.has(word))]
    return found.length === 0 ? [] : [`${line.trim()} [${found.join(", ")}]`]
  })
