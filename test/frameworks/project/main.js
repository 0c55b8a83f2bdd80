import { visit } from './visit.js'

void visit().then((report) => console.log(JSON.stringify(report)))
