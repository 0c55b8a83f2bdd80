import './main.js'

// Like a web server, it stays until it is told to stop, and then takes its time.
setInterval(() => {}, 1000)
process.on('SIGTERM', () => setTimeout(() => process.exit(), 300))
