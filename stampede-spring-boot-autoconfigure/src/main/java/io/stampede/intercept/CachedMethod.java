package io.stampede.intercept;

import io.stampede.StampedeSafe;
import io.stampede.engine.Address;
import io.stampede.engine.Count;
import io.stampede.engine.Entry;
import io.stampede.engine.NamedCache;
import io.stampede.engine.Shelf;
import io.stampede.intercept.Call.Item;
import io.stampede.intercept.transaction.Transactions;
import io.stampede.key.Keys;
import io.stampede.policy.Text;
import java.lang.reflect.Type;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A {@code @StampedeSafe} method of one bean. It serves plain hits itself, and hands all else to its delivery. */
final class CachedMethod implements MethodInterceptor {

    private final Operation operation;
    private final int arity;
    private final Wiring wiring;
    private final Scopes scopes;
    private final Transactions transactions;
    private final NamedCache cache;
    private final Shelf shelf;
    private final KeySource keys;
    private final Tags tags;
    private final @Nullable Expression condition;
    private final @Nullable Expression unless;
    private final @Nullable Batch batch;
    private final Presenter presenter;
    private final Delivery delivery;
    private final boolean servesAtOnce;

    /** Whether the method is known to answer a missing thing with null, and not with an exception. */
    private volatile boolean returnsNull;

    CachedMethod(Operation operation, String defaultName, Definitions definitions, Wiring wiring) {
        StampedeSafe safe = Objects.requireNonNull(operation.safe());
        this.operation = operation;
        this.wiring = wiring;
        arity = operation.arity();
        scopes = wiring.scopes();
        transactions = wiring.transactions();
        Returned returned = Returned.of(operation);
        returned.requireKnownEnd(operation);
        batch = operation.batch() ? new Batch(operation, returned.result()) : null;
        Type valueType = batch != null
                ? batch.valueType()
                : returned.isOptional() ? Returned.argument(returned.result(), 0) : returned.result();
        Returned.requireCacheable(operation, valueType);
        presenter = Presenter.of(operation, returned);
        delivery = Delivery.of(returned.style(), wiring);
        servesAtOnce = batch == null && !delivery.isLazy();

        Text named = Attributes.text("name", safe.name(), operation, wiring);
        String name = named == null ? defaultName : named.value();
        keys = new KeySource(operation, safe.key(), safe.keyGenerator(), name, false, wiring);
        keys.check();
        tags = Tags.of(safe.tags(), operation, name, false, wiring);
        condition = Expression.of("condition", safe.condition(), operation, name, false, wiring);
        unless = Expression.of("unless", safe.unless(), operation, name, true, wiring);
        cache = definitions.define(name, operation.toString(), Attributes.settings(safe, operation, wiring));
        cache.add(new NamedCache.Member(
                operation.toString(), batch == null ? keys.types() : batch.keyTypes(keys.types()), !tags.isEmpty()));
        shelf = cache.shelf(valueType);
        returnsNull = batch != null || returned.isOptional();
        if (batch != null) {
            shelf.holdsAbsences();
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        if (condition != null && !condition.holds(Subject.of(invocation, arity), null)) {
            cache.counts().add(Count.BYPASSED_BY_CONDITION);
            return invocation.proceed();
        }
        if (!servesAtOnce) {
            return batch != null && batch.lacksIds(invocation)
                    ? invocation.proceed()
                    : delivery.deliver(this, invocation);
        }
        String scope = scopes.current(cache);
        int position = keys.position();
        Object key = Keys.scoped(
                scope,
                position >= 0
                        ? keys.ofValue(invocation.getArguments()[position])
                        : keys.of(Subject.of(invocation, arity), null));
        Entry entry = transactions.hasEvicted() ? null : shelf.hit(key);
        Object value = entry == null ? null : entry.value();
        if (entry != null && couldReturn(value)) {
            return delivery.completed(presenter.toCaller(value));
        }
        return delivery.deliver(new Invocation(this, invocation, scope, single(invocation, key), true));
    }

    /** Works out the scope and keys, on this thread and from the arguments as they are now. */
    Invocation plan(MethodInvocation invocation) {
        String scope = scope();
        Subject subject = Subject.of(invocation, arity);
        Call call = batch == null
                ? single(invocation, keyOf(scope, subject))
                : batch.plan(invocation, subject, one -> keyOf(scope, one));
        return new Invocation(this, invocation, scope, call, false);
    }

    private Call single(MethodInvocation invocation, Object key) {
        List<Item> items = List.of(new Item(Subject.of(invocation, arity), key));
        return new Call() {
            @Override
            public List<Item> items() {
                return items;
            }

            @Override
            public @Nullable Object[] arguments(List<Item> missing) {
                return invocation.getArguments().clone();
            }

            @Override
            public List<@Nullable Object> split(List<Item> loaded, @Nullable Object result) {
                if (result == null) {
                    returnsNull = true;
                }
                return Collections.singletonList(presenter.toCache(result));
            }

            @Override
            public @Nullable Object assemble(List<@Nullable Object> values) {
                return presenter.toCaller(values.get(0));
            }
        };
    }

    @Nullable
    String scope() {
        return scopes.current(cache);
    }

    Object keyOf(@Nullable String scope, Subject subject) {
        return Keys.scoped(scope, keys.of(subject, null));
    }

    Address address(@Nullable String scope, Item item) {
        return scopes.address(cache, scope, item.key(), tags.ofEntry(item.subject()));
    }

    boolean couldReturn(@Nullable Object value) {
        return value != null || returnsNull || !shelf.mayHoldAbsences();
    }

    boolean keeps(Item item, @Nullable Object value) {
        return unless == null || !unless.holds(item.subject(), value);
    }

    /** Whether a load on any other thread would, as far as we can tell, have another key or scope. */
    boolean isBoundToThread() {
        return cache.whyOnCallers() != null
                || ((scope() != null || keys.reachesOut()) && !wiring.contexts().hasApplicationDecorator());
    }

    boolean keyReachesOut() {
        return keys.reachesOut();
    }

    boolean isBatch() {
        return batch != null;
    }

    Shelf shelf() {
        return shelf;
    }

    Wiring wiring() {
        return wiring;
    }

    @Override
    public String toString() {
        return operation.toString();
    }
}
