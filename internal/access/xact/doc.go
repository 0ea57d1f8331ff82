// Package xact decides what became of each tuple. It is the only place that
// interprets hint bits, the commit log and multixacts.
//
// There is one snapshot: a transaction counts if it had committed at the image's moment. So a tuple is live if its
// inserter committed, and no deleter or updater did.
//
//	xmin committed, xmax none or aborted or only a lock    Live
//	xmin committed, xmax committed                         Dead, or RecentlyDead
//	xmin aborted                                           Dead
//	xmin with no outcome                                   Dead, or InDoubt if it may yet commit
//
// Hint bits are read, and never written.
package xact
