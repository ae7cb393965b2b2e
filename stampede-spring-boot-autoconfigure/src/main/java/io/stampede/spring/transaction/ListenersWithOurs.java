package io.stampede.spring.transaction;

import java.util.AbstractCollection;
import java.util.Collection;
import java.util.Iterator;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * A transaction manager's listeners: ours, and then those of the application's own collection. That collection may be
 * unmodifiable or shared by several managers, so ours is not added to it. The application may also go on changing it, so
 * it is not copied, and changes to this collection go to it.
 */
final class ListenersWithOurs extends AbstractCollection<TransactionExecutionListener> {

    private final TransactionExecutionListener ours;
    private final Collection<TransactionExecutionListener> own;

    ListenersWithOurs(TransactionExecutionListener ours, Collection<TransactionExecutionListener> own) {
        this.ours = ours;
        this.own = own;
    }

    /** Spring calls this four times in each transaction. */
    @Override
    public void forEach(Consumer<? super TransactionExecutionListener> action) {
        action.accept(ours);
        own.forEach(action);
    }

    @Override
    public Iterator<TransactionExecutionListener> iterator() {
        return Stream.concat(Stream.of(ours), own.stream()).iterator();
    }

    @Override
    public int size() {
        return 1 + own.size();
    }

    @Override
    public boolean add(TransactionExecutionListener listener) {
        return own.add(listener);
    }

    @Override
    public boolean remove(@Nullable Object listener) {
        return own.remove(listener);
    }

    @Override
    public boolean removeIf(Predicate<? super TransactionExecutionListener> filter) {
        return own.removeIf(filter);
    }

    @Override
    public boolean removeAll(Collection<?> listeners) {
        return own.removeAll(listeners);
    }

    @Override
    public boolean retainAll(Collection<?> listeners) {
        return own.retainAll(listeners);
    }

    @Override
    public void clear() {
        own.clear();
    }
}
