package io.stampede.spring.call;

import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.load.LoadContext;
import io.stampede.core.load.ReadRequest;
import io.stampede.core.store.Address;
import io.stampede.core.warm.KeptCall;
import io.stampede.core.warm.WarmKeys;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.key.Keys;
import io.stampede.spring.aop.AdviceChain;
import io.stampede.spring.call.KeyedCall.Item;
import io.stampede.spring.context.CallerContext;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * Keeps the calls of a method that has {@code keepWarm}, so that they can be made again. A kept call holds a snapshot of
 * the arguments and the caller's context, and neither the caller's own arguments nor their request.
 */
final class CallKeeper {

    private static final Log log = LogFactory.getLog(CallKeeper.class);

    private final WarmKeys keys;
    private final ValueCopier copier;
    private final CurrentCaller caller;
    private final AtomicBoolean warned = new AtomicBoolean();

    CallKeeper(WarmKeys keys, ValueCopier copier, CurrentCaller caller) {
        this.keys = keys;
        this.copier = copier;
        this.caller = caller;
    }

    /** Notes a hit, and returns whether the call should be passed to {@link #noteRead}, so that it is kept. */
    boolean wantsCall(Object key) {
        return keys.noteRead(key, LoadContext.current());
    }

    /** Notes a read of the call's keys, and keeps the call for those that need one. The read never fails for that. */
    void noteRead(KeyedCall call, MethodRunner runner, CallerContext context, @Nullable LoadContext parent) {
        Set<Object> seen = new HashSet<>();
        List<Item> wanted = call.items().stream()
                .filter(item -> !Keys.isUnusable(item.key()) && seen.add(item.key()))
                .filter(item -> keys.noteRead(item.key(), parent))
                .toList();
        if (wanted.isEmpty()) {
            return;
        }
        List<Object> wantedKeys = wanted.stream().map(Item::key).toList();
        try {
            context.execute(() -> keys.keep(wantedKeys, capture(call, wanted, runner)));
        } catch (RuntimeException cannotBeKept) {
            keys.keep(wantedKeys, null);
            if (warned.compareAndSet(false, true)) {
                log.warn("A call of " + call.method() + " cannot be kept warm, so only reads refresh its value. "
                        + cannotBeKept.getMessage());
            }
        }
    }

    void noteValues(KeyedCall call) {
        for (Object key : call.keys()) {
            keys.noteValue(key);
        }
    }

    private KeptCall capture(KeyedCall call, List<Item> wanted, MethodRunner runner) {
        ProxyMethodInvocation invocation = (ProxyMethodInvocation) call.invocation();
        if (!copier.isBean(invocation.getProxy()) && !copier.isBean(Objects.requireNonNull(invocation.getThis()))) {
            throw new IllegalStateException("Its bean is not a singleton.");
        }
        CachedMethod method = call.method();
        String scope = call.scope();
        @Nullable Object[] none = new Object[invocation.getArguments().length];
        MethodInvocation withoutArguments = AdviceChain.withArguments(invocation, none, none);
        KeptArguments arguments = kept(call.argumentsFor(List.of()));
        KeptArguments argumentsOfAspects = kept(AdviceChain.argumentsToRepeat(invocation));
        List<KeptKey> keptKeys = wanted.stream()
                .map(item -> new KeptKey(call.address(item), kept(new Object[] {item.id()})))
                .toList();
        wanted.forEach(item -> requireKeyOfAllArguments(method, item));
        MethodRunner laterRunner = runner.withoutCaller();
        CallerContext context = caller.propagator().captureToKeep();

        // Nothing below may refer to the call, its invocation or its items.
        Function<List<KeptKey>, KeyedCall> restore = some -> method.restore(
                AdviceChain.withArguments(withoutArguments, arguments.copy(), argumentsOfAspects.copy()),
                scope,
                some.stream().map(each -> each.address.key()).toList(),
                some.stream().<@Nullable Object>map(each -> each.id.copy()[0]).toList());
        KeyedCall trial = restore.apply(keptKeys);
        if (!method.keyDependsOnThread() && !trial.items().stream().allMatch(trial::hasSameKey)) {
            throw new IllegalStateException("A copy of its arguments gives another key.");
        }
        return due -> {
            List<KeptKey> some = keptKeys.stream()
                    .filter(each -> due.contains(each.address.key()))
                    .toList();
            return new ReadRequest(
                    some.stream().map(KeptKey::address).toList(),
                    CachedInvocation.loaderOfAll(restore.apply(some), laterRunner, context),
                    WaitStrategy.BLOCKING,
                    null,
                    null,
                    ReadRequest.Purpose.KEEP_WARM);
        };
    }

    /** Otherwise a refresh would store a value made from an old argument, even after an eviction. */
    private static void requireKeyOfAllArguments(CachedMethod method, Item item) {
        String leftOut = method.parameterLeftOutOfKey(item);
        if (leftOut != null) {
            throw new IllegalStateException("Its key does not hold all of '" + leftOut
                    + "', so a kept copy of that argument could go out of date. Make it part of the key, as in"
                    + " key = \"{#a, #b}\", or pass only what the key needs.");
        }
    }

    private KeptArguments kept(@Nullable Object[] arguments) {
        return new KeptArguments(arguments, copier, caller.transactions().contexts());
    }

    /** One key of a kept call. In a batch, {@code id} is a snapshot of the key's id. */
    private record KeptKey(Address address, KeptArguments id) {}
}
