package io.stampede.core.budget;

import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.concurrent.Futures;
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
 * <p>A load that is blocked, waiting for a pooled connection, may also lend its permit to a load that has nothing to do
 * with it. It must not go on until it has a permit again.
 *
 * <p>The real permit is released once the load has ended and the loan is back. The monitor covers all state, and
 * futures are completed and permits released outside it.
 */
@SuppressWarnings("CollectionUndefinedEquality") // requests are compared by identity
public final class SharedPermit {

    private Permit permit;
    private final Set<CompletableFuture<Optional<Permit>>> requests = new LinkedHashSet<>();
    private @Nullable Loan loan;
    private boolean ended;

    /** Completes when the permits that were exchanged while on loan have been released. */
    private CompletableFuture<?> exchanged = Futures.DONE;

    public SharedPermit(Permit permit) {
        this.permit = permit;
    }

    public synchronized boolean isFree() {
        return loan == null && !ended;
    }

    public Optional<Permit> lendNow() {
        return lend(false);
    }

    /** Lends the permit of a blocked load. That load must wait for {@link #loanReturned}, or {@link #exchange} it. */
    public Optional<Permit> lendWhileBlocked() {
        return lend(true);
    }

    private synchronized Optional<Permit> lend(boolean blocked) {
        if (!isFree()) {
            return Optional.empty();
        }
        loan = new Loan(blocked);
        return Optional.of(loan);
    }

    /** Completes when the permit is not on a loan from {@link #lendWhileBlocked}. */
    public synchronized CompletableFuture<?> loanReturned() {
        return loan != null && loan.blocked ? loan.returned.copy() : Futures.DONE;
    }

    /** Like {@link #loanReturned}, and waits for the permits that were exchanged too. */
    public synchronized CompletableFuture<?> allLoansReturned() {
        return CompletableFuture.allOf(exchanged, loanReturned());
    }

    /** Goes on with another permit, and leaves the one that is on loan for its borrower to release. */
    public void exchange(Permit other) {
        boolean needed;
        synchronized (this) {
            Loan out = loan;
            needed = out != null && out.blocked;
            if (out != null && needed) {
                exchanged = CompletableFuture.allOf(exchanged, out.returned.thenRun(permit::release));
                out.ownsPermit = true;
                permit = other;
                loan = null;
            }
        }
        if (!needed) {
            other.release();
        }
        lendToNext();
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
        Permit unused;
        synchronized (this) {
            if (!ended || loan != null) {
                return;
            }
            unused = permit;
        }
        unused.release();
    }

    private final class Loan implements Permit {

        final boolean blocked;
        final CompletableFuture<Boolean> returned = new CompletableFuture<>();

        /** Set by an exchange. The lender's new permit may come from this very loan, so the loan must leave it alone. */
        volatile boolean ownsPermit;

        Loan(boolean blocked) {
            this.blocked = blocked;
        }

        @Override
        public void release() {
            synchronized (SharedPermit.this) {
                if (loan == this) {
                    loan = null;
                }
            }
            returned.complete(true);
            if (!ownsPermit) {
                releaseIfUnused();
                lendToNext();
            }
        }
    }
}
