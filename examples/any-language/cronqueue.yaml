handlers:
  greet:
    url: ${HOST_URL}/jobs
    secret: ${WEBHOOK_SECRET}
    timeoutSeconds: 30

sources:
  customers:
    type: greet
    url: ${HOST_URL}/schedules
    secret: ${WEBHOOK_SECRET}
