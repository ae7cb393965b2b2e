package io.stampede.core.load;

/**
 * Decides whether a call serves, refreshes or loads one key. It is a pure function of what the call found and of these
 * facts about the call. {@link ReadRound} carries the decision out.
 *
 * @param background whether the cache's loads may run on another thread, as under {@code refresh = BACKGROUND}
 * @param softTimeout whether the cache has a {@code soft-timeout}
 * @param asynchronous whether the method returns a future or a publisher
 * @param mayRefreshEarly whether the caller's transaction lets them refresh a value that is still fresh
 */
record ReadDecision(boolean background, boolean softTimeout, boolean asynchronous, boolean mayRefreshEarly) {

    /** What the call found in the store. */
    enum Finding {
        /** There is no value that could be served. */
        NOTHING,
        /** The call will take no value that the store has now, and not even if its load fails. */
        REFUSED,
        /** The value has expired, and may be served only if its load fails: it is within {@code staleIfError}. */
        FALLBACK,
        /** The same, and the key's last load has failed. The key is backing off, or another caller is trying it. */
        FALLBACK_WHILE_FAILING,
        /** The value may be served, and this call is not the one to refresh it. */
        SERVABLE,
        /** The value is fresh, and this call has been chosen to refresh it early. */
        DUE,
        /** The value is within {@code staleWhileRevalidate} or overdue, and this call has been chosen to refresh it. */
        STALE
    }

    enum ReadAction {
        /** Return the value that was found. */
        SERVE,
        /** Call the method on this thread, and return the new value. */
        REFRESH_AND_WAIT,
        /** Start the asynchronous method on this thread, and return the old value without waiting. */
        REFRESH_WITHOUT_WAITING,
        /** Return the old value, and call the method on another thread. */
        REFRESH_IN_BACKGROUND,
        /** Join a load of the key, or call the method on this thread. */
        LOAD,
        /** Join a load, or start one on another thread, so that the caller can stop waiting at {@code soft-timeout}. */
        LOAD_IN_BACKGROUND
    }

    /** @param loadsOtherKeys whether this call is a batch that calls the method anyway, so that a refresh costs nothing */
    ReadAction decide(Finding found, boolean loadsOtherKeys) {
        return switch (found) {
            case NOTHING, REFUSED -> ReadAction.LOAD;
            case FALLBACK -> background && softTimeout ? ReadAction.LOAD_IN_BACKGROUND : ReadAction.LOAD;
            case FALLBACK_WHILE_FAILING, SERVABLE -> ReadAction.SERVE;
            case DUE, STALE -> refresh(found, loadsOtherKeys);
        };
    }

    private ReadAction refresh(Finding found, boolean loadsOtherKeys) {
        if (background && !loadsOtherKeys) {
            return ReadAction.REFRESH_IN_BACKGROUND;
        }
        if (found == Finding.DUE && !mayRefreshEarly) {
            return ReadAction.SERVE;
        }
        return asynchronous && !loadsOtherKeys ? ReadAction.REFRESH_WITHOUT_WAITING : ReadAction.REFRESH_AND_WAIT;
    }
}
