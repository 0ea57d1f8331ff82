// @ts-check
// Stands in for initdb and postgres, so that tests can use PGlite as they use any server.
// It has one backend: connections take turns between transactions, and share their settings.
import { PGlite } from '@electric-sql/pglite'
import { amcheck } from '@electric-sql/pglite/contrib/amcheck'
import { btree_gin } from '@electric-sql/pglite/contrib/btree_gin'
import { btree_gist } from '@electric-sql/pglite/contrib/btree_gist'
import { citext } from '@electric-sql/pglite/contrib/citext'
import { cube } from '@electric-sql/pglite/contrib/cube'
import { hstore } from '@electric-sql/pglite/contrib/hstore'
import { ltree } from '@electric-sql/pglite/contrib/ltree'
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm'
import { seg } from '@electric-sql/pglite/contrib/seg'
import { unaccent } from '@electric-sql/pglite/contrib/unaccent'
import fs from 'node:fs'
import net from 'node:net'

const extensions = { amcheck, btree_gin, btree_gist, citext, cube, hstore, ltree, pg_trgm, seg, unaccent }
const [program, ...args] = process.argv.slice(2)

/** @param {string} flag */
const valueOf = (flag) => args[args.indexOf(flag) + 1]

/** @param {string} type @param {Buffer | string} body */
function message(type, body) {
	const header = Buffer.from(type + '\0\0\0\0')
	header.writeInt32BE(Buffer.byteLength(body) + 4, 1)
	return Buffer.concat([header, Buffer.from(body)])
}

class Backend {
	/** @type {PGlite | undefined} */
	engine
	database = ''
	/** @type {Promise<void>} */
	lastTurn = Promise.resolve()

	/** @param {string} database */
	async use(database) {
		if (!this.engine || database !== this.database) {
			await this.engine?.close()
			const startParams = ['--single', '-F', '-j', '-c', 'exit_on_error=off', '-c', 'io_method=sync', '-c', 'max_worker_processes=0']
			this.engine = await PGlite.create({ dataDir: valueOf('-D'), database, extensions, startParams })
			this.database = database
			await this.engine.exec('RESET search_path')
		}
		return this.engine
	}

	/** Waits for the others' transactions, and returns the function that ends this turn. */
	async takeTurn() {
		const before = this.lastTurn
		let end = () => {}
		this.lastTurn = new Promise((resolve) => (end = resolve))
		await before
		return end
	}
}

/** Yields whole messages. The first has no type. @param {net.Socket} socket */
async function* messagesOf(socket) {
	let pending = Buffer.alloc(0)
	let lengthAt = 0
	for await (const chunk of socket) {
		pending = Buffer.concat([pending, chunk])
		while (pending.length >= lengthAt + 4 && pending.length >= lengthAt + pending.readInt32BE(lengthAt)) {
			const end = lengthAt + pending.readInt32BE(lengthAt)
			yield pending.subarray(0, end)
			pending = pending.subarray(end)
			lengthAt = 1
		}
	}
}

/** @param {Backend} backend @param {net.Socket} socket */
async function serve(backend, socket) {
	const copyInResponse = message('G', '\0\0\0')
	let database = ''
	/** @type {(() => void) | undefined} */
	let endTurn
	/** @type {Buffer[]} */
	let batch = []
	try {
		for await (const received of messagesOf(socket)) {
			const type = String.fromCharCode(received[0])
			if (!database) {
				database = /database\0([^\0]+)/.exec(received.toString())?.[1] ?? 'postgres'
				const settings = ['server_version\x0019.0\0', 'client_encoding\0UTF8\0', 'standard_conforming_strings\0on\0']
				socket.write(Buffer.concat([message('R', '\0\0\0\0'), ...settings.map((s) => message('S', s)), message('Z', 'I')]))
				continue
			}
			batch.push(received)
			// The backend cannot wait for input, so it gets a COPY together with its rows.
			if (type === 'Q' && /^\s*COPY [^;]* FROM stdin/i.test(received.toString('utf8', 5))) {
				socket.write(copyInResponse)
			} else if ('QSc'.includes(type)) {
				endTurn ??= await backend.takeTurn()
				const reply = Buffer.from(await (await backend.use(database)).execProtocolRaw(Buffer.concat(batch)))
				if (reply.at(-6) !== 'Z'.charCodeAt(0)) throw new Error('the backend has stopped')
				socket.write(type === 'c' ? reply.subarray(1 + reply.readInt32BE(1)) : reply)
				batch = []
				if (reply.at(-1) === 'I'.charCodeAt(0)) {
					endTurn()
					endTurn = undefined
				}
			}
		}
	} finally {
		if (endTurn) await backend.engine?.exec('ROLLBACK')
		endTurn?.()
		socket.destroy()
	}
}

if (args.includes('--version')) {
	console.log(`${program} (PGlite) 19.0`)
} else if (program === 'initdb') {
	const initDbStartParams = args.filter((arg) => /^--(wal-segsize=|(no-)?data-checksums)/.test(arg))
	await (await PGlite.create({ dataDir: valueOf('--pgdata'), initDbStartParams })).close()
} else {
	const backend = new Backend()
	const socketPath = `${valueOf('-k')}/.s.PGSQL.${valueOf('-p')}`
	await backend.use('postgres')
	process.on('SIGQUIT', () => process.kill(process.pid, 'SIGKILL'))
	process.on('SIGINT', async () => {
		await backend.engine?.close()
		fs.rmSync(`${valueOf('-D')}/postmaster.pid`, { force: true })
		process.exit()
	})
	fs.rmSync(socketPath, { force: true })
	const server = net.createServer((socket) => serve(backend, socket).catch(console.error))
	server.listen(socketPath, () => fs.appendFileSync(`${valueOf('-D')}/postmaster.pid`, '\nready\n'))
}
