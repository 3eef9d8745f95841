// Connects with node's pg as libpq's variables say, and prints a notification of its own.
const fs = require('fs');
const pg = require('pg');

async function main() {
	const tls = process.env.PGSSLMODE !== 'disable';
	const client = new pg.Client({
		ssl: tls && { ca: fs.readFileSync(process.env.PGSSLROOTCERT) },
		enableChannelBinding: tls,
	});

	client.on('notification', (note) => console.log(note.payload));
	await client.connect();
	await client.query('LISTEN c');
	await client.query("NOTIFY c, 'heard'");
	await client.end();
}

main();
