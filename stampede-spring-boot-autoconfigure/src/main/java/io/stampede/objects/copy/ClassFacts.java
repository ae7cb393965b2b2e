package io.stampede.objects.copy;

import io.stampede.objects.model.Constants;
import io.stampede.objects.model.Sharing;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.SpringProxy;

/**
 * What holds for every object of one class, so that a {@link Graph} need not ask again for each object. The facts serve
 * one walk only, because the application may gain entity classes and constants later.
 */
final class ClassFacts {

    final Class<?> type;
    final Sharing sharing;
    final boolean springProxy;

    /** The rules that concern the class. */
    final List<CopyRule> rules = new ArrayList<>();

    /** Whether a rule forbids to share its objects. */
    final boolean unshared;

    private final Graph.Context context;

    /** The static fields that may hold one of its objects. This is null if none of its objects is data. */
    private final Field @Nullable [] constants;

    /** Found when an object first needs it, since examining the class of a bean may fail. */
    private @Nullable ClassCopier copier;

    ClassFacts(Class<?> type, Graph.Context context) {
        this.type = type;
        this.context = context;
        sharing = Sharing.of(type);
        springProxy = SpringProxy.class.isAssignableFrom(type);
        boolean forbidden = false;
        for (CopyRule rule : context.rules()) {
            if (rule.concerns(type)) {
                rules.add(rule);
                forbidden |= rule.forbidsSharing(type);
            }
        }
        unshared = forbidden;
        constants =
                sharing == Sharing.DATA || sharing == Sharing.OPAQUE || unshared ? Constants.candidatesOf(type) : null;
    }

    /** Whether the object belongs to the value. A bean, a constant or a resource keeps its identity instead. */
    boolean isData(Object object) {
        return constants != null
                && !Constants.isConstant(object, constants)
                && !context.beans().test(object);
    }

    /** The copier of the object, or null if some of its state is out of reach. */
    @Nullable
    ClassCopier copierOf(Object object) {
        if (copier == null) {
            copier = context.copiers().ofClass(type);
        }
        return copier == null ? null : copier.forObject(object);
    }

    /** Whether the object is a record of plain values. Nobody can change that, so a walk need not remember it. */
    boolean isPlainRecord(Object object) {
        if (!(object instanceof Record) || constants == null || !rules.isEmpty()) {
            return false;
        }
        return copierOf(object) instanceof ConstructorCopier record && record.keepsPlainValues(object);
    }
}
