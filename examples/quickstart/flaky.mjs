// Fails its first attempt on purpose. Exit code 75 means "transient: try again later".
if (process.env.CRONQUEUE_ATTEMPT === "1") {
  console.error("Pretending that the other side is down")
  process.exitCode = 75
} else {
  console.log("It worked this time")
}
