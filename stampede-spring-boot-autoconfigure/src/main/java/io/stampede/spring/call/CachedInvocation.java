package io.stampede.spring.call;

import io.stampede.core.cache.Transaction;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.Loader;
import io.stampede.core.store.Address;
import io.stampede.core.store.SmallLists;
import io.stampede.objects.model.Sharing;
import io.stampede.spring.aop.AdviceChain;
import io.stampede.spring.aop.AspectReplay;
import io.stampede.spring.aop.LimitedLoad;
import io.stampede.spring.call.KeyedCall.Item;
import io.stampede.spring.context.CallerContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * One trip of a call through the read path. {@link #read} hands the missing keys to the engine, and the engine calls
 * {@link #load} back for those that this caller is to load. Each subscription to a publisher makes a trip of its own.
 */
final class CachedInvocation extends CallerLoader {

    private final KeyedCall call;
    private final CachedMethod method;
    private final MethodRunner runner;

    /** The items that go to the engine, whose positions refer to this list. It is set before the engine starts. */
    private List<Item> missing = List.of();

    /** Whether the last load left unsaved changes. Finding out is slow, so it is null until it matters. */
    private volatile @Nullable Boolean leftUnsavedChanges = false;

    /** The caller runs on while a future is pending, and may change the entities that their contexts manage. */
    private volatile Predicate<Object> callerCanChange = value -> false;

    CachedInvocation(KeyedCall call, MethodRunner runner, CallerContext context) {
        super(call.method().caller(), call.method().typedCache(), context);
        this.call = call;
        this.method = call.method();
        this.runner = runner;
    }

    /** A loader whose positions are those of the call's items. */
    static Loader loaderOfAll(KeyedCall call, MethodRunner runner, CallerContext context) {
        CachedInvocation loader = new CachedInvocation(call, runner, context);
        loader.missing = call.items();
        return loader;
    }

    /**
     * Gets the caller's result; call it once. With {@link WaitStrategy#BLOCKING} the future is complete on return. It
     * fails with the method's own exception, unwrapped.
     *
     * @param parent the load from which this call is made, if there is one
     */
    CompletableFuture<@Nullable Object> read(
            WaitStrategy waitStrategy, @Nullable Transaction transaction, @Nullable LoadContext parent) {
        return read(new LocalHits(call, transaction, parent), waitStrategy);
    }

    /** The same, for a caller who has already looked for hits. */
    CompletableFuture<@Nullable Object> read(LocalHits hits, WaitStrategy waitStrategy) {
        CallKeeper keeper = hits.refreshes() ? null : method.keeper();
        if (keeper != null) {
            keeper.noteRead(call, runner, context, hits.parent());
        }
        missing = hits.missing();
        List<Address> addresses = SmallLists.map(missing, call::address);
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        read(addresses, waitStrategy, hits.transaction(), hits.parent(), hits.refreshes() ? call.refreshBlock() : null)
                .whenComplete((List<@Nullable Object> found, @Nullable Throwable failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(failure);
                        return;
                    }
                    if (keeper != null) {
                        keeper.noteValues(call);
                    }
                    try {
                        result.complete(hits.resultWith(found));
                    } catch (Throwable thrown) {
                        result.completeExceptionally(thrown);
                    }
                });
        return result;
    }

    @Override
    public CompletableFuture<List<@Nullable Object>> load(List<Integer> positions, LoadContext load) throws Throwable {
        List<Item> wanted = SmallLists.map(positions, missing::get);
        if (runner.bodyBegan() != null) {
            return callMethod(wanted, load, () -> {});
        }
        BooleanSupplier hasSameKeys = () -> call.hasSameScopeAndKeys(wanted);
        AdviceChain.ChainInvocation original = AdviceChain.repeatable(call.invocation());
        if (original == null || (context.isOnCallerThread() && !runner.startsAfterCall())) {
            return callMethod(wanted, load, () -> context.requireSameKeys(hasSameKeys, method));
        }
        // The keys are checked inside the aspects, because one of them may be what sets the tenant.
        return new AspectReplay(
                        method,
                        load,
                        runner,
                        returned -> runner.follow(returned, call, load),
                        values -> call.copyOfResult(wanted, values),
                        caller.transactions())
                .run(original, () -> callMethod(wanted, load, () -> ContextLostException.unless(hasSameKeys, method)));
    }

    private CompletableFuture<List<@Nullable Object>> callMethod(
            List<Item> wanted, LoadContext load, Runnable requireSameKeys) throws Throwable {
        requireSameKeys.run();
        CompletableFuture<@Nullable Object> result = UnfinishedCalls.track(runner.run(call, wanted, load));
        if (isAsynchronous()) {
            // The result may arrive on another thread, which cannot look at this thread's persistence contexts.
            leftUnsavedChanges = seesUnsavedChanges();
            callerCanChange = result.isDone()
                    ? value -> false
                    : method.persistenceContexts().holdsManagedEntities();
        } else {
            leftUnsavedChanges = null;
        }
        requireSameKeys.run();
        return result.thenApply(value -> call.split(wanted, value));
    }

    @Override
    public Object origin() {
        return method;
    }

    /**
     * The caller of an asynchronous method can change the arguments while the load runs, and the value may then belong
     * to another key. So the key is compared again, unless it needs the thread locals of the caller.
     */
    @Override
    public boolean isShareable(int position, @Nullable Object value) {
        Boolean unsaved = leftUnsavedChanges;
        if (unsaved == null) {
            unsaved = seesUnsavedChanges();
            leftUnsavedChanges = unsaved;
        }
        return !unsaved
                && !(value instanceof Batch.UnmatchedIds)
                && (value == null || !(Sharing.isReadOnce(value.getClass()) || callerCanChange.test(value)))
                && (!isAsynchronous() || method.keyDependsOnThread() || call.hasSameKey(missing.get(position)));
    }

    @Override
    public String whyNotShareable(Object value) {
        return value instanceof Batch.UnmatchedIds
                ? method
                        + " left an id out, and answered under keys that it was not asked for. Have it return only the ids"
                        + " that it is given, as they were given."
                : super.whyNotShareable(value);
    }

    @Override
    public @Nullable Long firstRead() {
        Long firstRead = super.firstRead();
        Long bodyBegan = runner.bodyBegan();
        return firstRead == null || (bodyBegan != null && bodyBegan < firstRead) ? bodyBegan : firstRead;
    }

    @Override
    public boolean couldReturn(@Nullable Object value) {
        return method.couldReturn(value);
    }

    @Override
    public List<String> groupsOf(int position, @Nullable Object value) {
        return method.groupsOf(call.scope(), missing.get(position), value instanceof Batch.UnmatchedIds ? null : value);
    }

    @Override
    public boolean keeps(int position, @Nullable Object value) {
        return method.keeps(missing.get(position), value);
    }

    /** A null or empty result holds nobody's data, and is the commonest that {@code unless} rejects. */
    @Override
    public boolean isPrivateUnlessKept(@Nullable Object value) {
        return !ObjectUtils.isEmpty(value);
    }

    @Override
    public boolean hasLimits() {
        return AdviceChain.limited(call.invocation()) != null;
    }

    @Override
    public CompletableFuture<Boolean> withinLimits(Supplier<CompletableFuture<?>> load) {
        AdviceChain.ChainInvocation original = AdviceChain.limited(call.invocation());
        return original == null ? super.withinLimits(load) : new LimitedLoad(load, runner).run(original);
    }

    @Override
    public boolean isAsynchronous() {
        return method.isAsynchronous();
    }

    @Override
    Loader with(CallerContext other) {
        CachedInvocation background = new CachedInvocation(call, runner, other);
        background.missing = missing;
        return background;
    }
}
