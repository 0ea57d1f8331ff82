/*
 * Times PostgreSQL 18's TIDBitmap inside a backend. BenchmarkTIDBench in
 * package tidbitmap does the same work on the same TIDs.
 */
#include "postgres.h"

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
