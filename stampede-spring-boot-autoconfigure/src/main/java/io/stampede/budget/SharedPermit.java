package io.stampede.budget;

import io.stampede.budget.Budget.Permit;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The permit of a running load, which it lends to the loads that it waits for: to one at a time, or a load that fans
 * out would multiply it. The permit is released when the load has ended and no loan is out. The monitor covers all state.
 */
@SuppressWarnings("CollectionUndefinedEquality") // requests go by identity
public final class SharedPermit {

    private final Permit permit;
    private final Set<CompletableFuture<Optional<Permit>>> askers = new LinkedHashSet<>();
    private boolean lent;
    private boolean ended;

    public SharedPermit(Permit permit) {
        this.permit = permit;
    }

    public synchronized boolean isFree() {
        return !lent && !ended;
    }

    public synchronized Optional<Permit> lendNow() {
        if (!isFree()) {
            return Optional.empty();
        }
        lent = true;
        return Optional.of(this::takeBack);
    }

    /** Completes a request with a loan when its turn comes, unless something else has completed it by then. */
    public void offerTo(CompletableFuture<Optional<Permit>> request) {
        synchronized (this) {
            askers.add(request);
        }
        request.whenComplete((granted, withdrawn) -> forget(request));
        lendToNext();
    }

    private synchronized void forget(CompletableFuture<Optional<Permit>> request) {
        askers.remove(request);
    }

    private void lendToNext() {
        CompletableFuture<Optional<Permit>> next;
        Optional<Permit> loan;
        synchronized (this) {
            loan = askers.isEmpty() ? Optional.empty() : lendNow();
            if (loan.isEmpty()) {
                return;
            }
            next = askers.iterator().next();
            askers.remove(next);
        }
        if (!next.complete(loan)) {
            takeBack();
        }
    }

    private void takeBack() {
        boolean releases;
        synchronized (this) {
            lent = false;
            releases = ended;
        }
        if (releases) {
            permit.release();
        } else {
            lendToNext();
        }
    }

    public void end() {
        boolean releases;
        synchronized (this) {
            ended = true;
            releases = !lent;
        }
        if (releases) {
            permit.release();
        }
    }
}
