package io.stampede.spring.call;

import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.copy.Snapshot;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.model.Sharing;
import io.stampede.spring.transaction.PersistenceContexts;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A snapshot of a call's arguments, with which the call can be made again long after its request has ended. */
public final class KeptArguments {

    private final @Nullable Object content;

    /** @throws IllegalStateException with the reason, if the arguments cannot be kept */
    public KeptArguments(@Nullable Object[] arguments, ValueCopier copier, PersistenceContexts contexts) {
        for (Object argument : arguments) {
            if (argument != null) {
                requireKeepable(argument.getClass());
            }
        }
        copier.classesIn(arguments).forEach(KeptArguments::requireKeepable);
        if (contexts.holdsEntities(arguments)) {
            throw new IllegalStateException(
                    "Its arguments hold a JPA entity, whose relations need the caller's session. Pass the id instead.");
        }
        Snapshot snapshot = copier.snapshot(arguments.clone());
        if (snapshot.refusal() != null) {
            throw new IllegalStateException("An argument cannot be copied. " + snapshot.refusal());
        }
        content = snapshot.content();
    }

    private static void requireKeepable(Class<?> type) {
        // A lambda may have captured a request or a connection.
        if (Sharing.belongsToRequest(type) || Sharing.of(type) == Sharing.RESOURCE || type.isSynthetic()) {
            throw new IllegalStateException("Its arguments hold a " + type.getName()
                    + ", which may not outlive the call. Pass plain values instead.");
        }
    }

    public @Nullable Object[] copy() {
        return (Object[]) Objects.requireNonNull(CopyOnRead.open(content));
    }
}
