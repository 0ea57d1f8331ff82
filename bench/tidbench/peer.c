/*
 * Times PostgreSQL 18's TIDBitmap and TidStore inside a backend. BenchmarkTIDBench
 * in package tidbitmap, and the program in stores, do the same work on the same TIDs.
 */
#include "postgres.h"

#include <time.h>

#include "access/tidstore.h"
#include "fmgr.h"
#include "nodes/tidbitmap.h"
#include "portability/instr_time.h"
#include "utils/builtins.h"

PG_MODULE_MAGIC;

#define TABLE_BLOCKS 150000
#define ROWS_PER_PAGE 107
#define BUDGET ((Size) 64 << 20)

static uint32
next_random(uint64 *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state >> 33;
}

/* Creates a bitmap, fills it one TID at a time, reads it and frees it. Returns the TIDs read. */
static uint64
run_round(int tids, uint64 *state)
{
	TIDBitmap  *bitmap = tbm_create(BUDGET, NULL);
	TBMPrivateIterator *iterator;
	TBMIterateResult page;
	OffsetNumber offsets[TBM_MAX_TUPLES_PER_PAGE];
	uint64		seen = 0;

	for (int i = 0; i < tids; i++)
	{
		BlockNumber block = next_random(state) % TABLE_BLOCKS;
		ItemPointerData tid;

		ItemPointerSet(&tid, block, 1 + next_random(state) % ROWS_PER_PAGE);
		tbm_add_tuples(bitmap, &tid, 1, false);
	}
	iterator = tbm_begin_private_iterate(bitmap);
	while (tbm_private_iterate(iterator, &page))
		if (!page.lossy)
			seen += tbm_extract_page_tuple(&page, offsets, TBM_MAX_TUPLES_PER_PAGE);
	tbm_end_private_iterate(iterator);
	tbm_free(bitmap);
	return seen;
}

/* time_bitmap(tids, rounds) returns "NANOSECONDS TIDS_READ", each the mean for a round. */
PG_FUNCTION_INFO_V1(time_bitmap);
Datum
time_bitmap(PG_FUNCTION_ARGS)
{
	int			tids = PG_GETARG_INT32(0);
	int			rounds = PG_GETARG_INT32(1);
	uint64		state = 1;
	uint64		seen = 0;
	instr_time	start;
	instr_time	elapsed;

	INSTR_TIME_SET_CURRENT(start);
	for (int round = 0; round < rounds; round++)
		seen += run_round(tids, &state);
	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, start);
	PG_RETURN_TEXT_P(cstring_to_text(psprintf("%.0f " UINT64_FORMAT,
											  INSTR_TIME_GET_DOUBLE(elapsed) * 1e9 / rounds, seen / rounds)));
}

static double
cpu_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/*
 * time_store(blocks, per_block, probes) returns "BYTES LOAD ITERATE PROBE TIDS HITS",
 * with times in nanoseconds. Each block has offsets 2, 4, 6... or, if per_block
 * is negative, each of its rows with a chance of -per_block in a thousand.
 */
PG_FUNCTION_INFO_V1(time_store);
Datum
time_store(PG_FUNCTION_ARGS)
{
	int			blocks = PG_GETARG_INT32(0);
	int			per_block = PG_GETARG_INT32(1);
	int			probes = PG_GETARG_INT32(2);
	uint8	   *counts = palloc0(blocks);
	OffsetNumber *offsets = palloc(sizeof(OffsetNumber) * (per_block > 0 ? per_block : (Size) blocks * ROWS_PER_PAGE));
	OffsetNumber found[MaxOffsetNumber];
	TidStore   *store = TidStoreCreateLocal((size_t) 1 << 30, true);
	TidStoreIter *iterator;
	TidStoreIterResult *page;
	uint64		state = 2, filled = 0, seen = 0, hits = 0;
	double		start, loaded, iterated, probed;
	size_t		bytes;

	for (int i = 0; i < per_block; i++)
		offsets[i] = 2 * (i + 1);
	for (int block = 0; per_block < 0 && block < blocks; block++)
		for (int row = 1; row <= ROWS_PER_PAGE; row++)
			if (next_random(&state) % 1000 < -per_block)
			{
				offsets[filled++] = row;
				counts[block]++;
			}

	start = cpu_nanoseconds();
	for (int block = 0; block < blocks; block++)
		if (per_block > 0)
			TidStoreSetBlockOffsets(store, block, offsets, per_block);
		else if (counts[block] > 0)
		{
			TidStoreSetBlockOffsets(store, block, offsets, counts[block]);
			offsets += counts[block];
		}
	loaded = cpu_nanoseconds();
	iterator = TidStoreBeginIterate(store);
	while ((page = TidStoreIterateNext(iterator)) != NULL)
		seen += TidStoreGetBlockOffsets(page, found, MaxOffsetNumber);
	TidStoreEndIterate(iterator);
	iterated = cpu_nanoseconds();
	state = 1;
	for (int i = 0; i < probes; i++)
	{
		uint32		random = next_random(&state);
		ItemPointerData tid;

		ItemPointerSet(&tid, (random >> 6) % blocks, 1 + (random & 63));
		hits += TidStoreIsMember(store, &tid);
	}
	probed = cpu_nanoseconds();
	bytes = TidStoreMemoryUsage(store);
	TidStoreDestroy(store);
	PG_RETURN_TEXT_P(cstring_to_text(psprintf("%zu %.0f %.0f %.0f " UINT64_FORMAT " " UINT64_FORMAT,
											  bytes, loaded - start, iterated - loaded, probed - iterated, seen, hits)));
}
