package io.stampede.budget;

import io.stampede.budget.Budget.Permit;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The permit of a running load, which that load lends to the nested loads that it waits for. Without the loan, a budget
 * whose permits were all held by outer loads would deadlock. One nested load at a time has the loan, or a load that
 * starts many in parallel would exceed the budget.
 *
 * <p>The real permit is released once the load has ended and the loan is back. The monitor covers all state, and
 * futures are completed and permits released outside it.
 */
@SuppressWarnings("CollectionUndefinedEquality") // requests are compared by identity
public final class SharedPermit {

    private final Permit permit;
    private final Set<CompletableFuture<Optional<Permit>>> requests = new LinkedHashSet<>();
    private @Nullable Loan loan;
    private boolean ended;

    public SharedPermit(Permit permit) {
        this.permit = permit;
    }

    public synchronized boolean isFree() {
        return loan == null && !ended;
    }

    public synchronized Optional<Permit> lendNow() {
        if (!isFree()) {
            return Optional.empty();
        }
        loan = new Loan();
        return Optional.of(loan);
    }

    /** Completes a request with the loan when its turn comes, unless the budget has completed it by then. */
    public void offerTo(CompletableFuture<Optional<Permit>> request) {
        synchronized (this) {
            requests.add(request);
        }
        request.whenComplete((granted, withdrawn) -> forget(request));
        lendToNext();
    }

    private synchronized void forget(CompletableFuture<Optional<Permit>> request) {
        requests.remove(request);
    }

    private void lendToNext() {
        CompletableFuture<Optional<Permit>> next;
        Optional<Permit> lent;
        synchronized (this) {
            lent = requests.isEmpty() ? Optional.empty() : lendNow();
            if (lent.isEmpty()) {
                return;
            }
            next = requests.iterator().next();
            requests.remove(next);
        }
        if (!next.complete(lent)) {
            lent.get().release();
        }
    }

    /** The load that owns the permit has ended. Calling this twice is harmless. */
    public void end() {
        synchronized (this) {
            ended = true;
        }
        releaseIfUnused();
    }

    private void releaseIfUnused() {
        synchronized (this) {
            if (!ended || loan != null) {
                return;
            }
        }
        permit.release();
    }

    private final class Loan implements Permit {

        @Override
        public void release() {
            synchronized (SharedPermit.this) {
                if (loan == this) {
                    loan = null;
                }
            }
            releaseIfUnused();
            lendToNext();
        }
    }
}
