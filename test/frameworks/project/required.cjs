const { open, StateError } = require('windrow')

void open(process.env.STORE).then(async (db) => {
  await import('./main.js')
  const error = await db.dropTable('missing').catch((thrown) => thrown)
  if (!(error instanceof StateError)) throw error
})
