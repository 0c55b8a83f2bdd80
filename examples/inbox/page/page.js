// Mail reaches the document only as text nodes, so nothing in it is ever markup.

const [user, box, suggestions, status, hits, older, template] = [
  'user',
  'query',
  'suggestions',
  'status',
  'hits',
  'older',
  'hit',
].map((id) => document.getElementById(id))

let searching = new AbortController()

async function call(path, options) {
  const headers = { authorization: `Bearer ${sessionStorage.token}` }
  const response = await fetch(`api/${path}`, { ...options, headers })
  const body = await response.json()
  if (!response.ok) throw new Error(body.error)
  return body
}

function showError(error) {
  if (error.name === 'AbortError') return
  status.textContent = error instanceof TypeError ? 'The demo is not running.' : error.message
  status.scrollIntoView({ block: 'end' })
}

function element(name, textContent) {
  return Object.assign(document.createElement(name), { textContent })
}

/** The server sends plain and highlighted stretches by turns. */
function showMarked(parent, marked) {
  parent.replaceChildren()
  for (const [i, text] of marked.entries()) parent.append(i % 2 ? element('mark', text) : text)
}

function hitItem({ id, date, from, subject, body }, query) {
  const item = template.content.firstElementChild.cloneNode(true)
  const part = (selector) => item.querySelector(selector)
  showMarked(part('.from'), from)
  showMarked(part('.subject'), subject.join('') ? subject : ['(no subject)'])
  showMarked(part('.snippet'), body)
  part('time').textContent = date
    ? new Date(date).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })
    : 'No date'

  async function toggle() {
    const opens = part('.whole').hidden
    if (opens) {
      const message = await call(`messages/${id}?${new URLSearchParams({ q: query })}`)
      showMarked(part('.to'), message.to)
      showMarked(part('pre'), message.body)
    }
    part('.whole').hidden = !opens
    part('.snippet').hidden = opens
    part('.subject').ariaExpanded = opens
  }
  async function remove() {
    if (!confirm('Delete this message from the index? Its file stays as it is.')) return
    await call(`messages/${id}`, { method: 'DELETE' })
    item.remove()
  }
  part('.subject').onclick = () => toggle().catch(showError)
  part('.delete').onclick = () => remove().catch(showError)
  return item
}

function suggestionButton(query) {
  const button = element('button', query)
  button.onclick = () => {
    box.value = `${query} `
    box.focus()
    search(box.value).catch(showError)
  }
  return button
}

/** Shows the first page, or adds the one `before` an id. A late answer never replaces a newer one. */
async function search(query, before) {
  searching.abort()
  const { signal } = (searching = new AbortController())
  if (!before) older.hidden = true
  const parameters = new URLSearchParams({ q: query, ...(before && { before }) })
  const page = await call(`search?${parameters}`, { signal })
  signal.throwIfAborted()
  if (!before) {
    hits.replaceChildren()
    suggestions.replaceChildren(...page.suggestions.map(suggestionButton))
    scrollTo(0, 0)
  }
  hits.append(...page.hits.map((hit) => hitItem(hit, query)))
  user.textContent = page.user
  status.textContent = hits.children.length > 0 ? '' : 'No message matches.'
  older.hidden = !page.next
  older.onclick = () => search(query, page.next).catch(showError)
}

/** The token leaves the address bar. Unlike a cookie, it is not sent to this machine's other ports. */
function start() {
  if (location.hash) sessionStorage.token = location.hash.slice(1)
  history.replaceState(null, '', '/')
  search(box.value).catch(showError)
}

box.oninput = () => search(box.value).catch(showError)
addEventListener('hashchange', start)
start()
