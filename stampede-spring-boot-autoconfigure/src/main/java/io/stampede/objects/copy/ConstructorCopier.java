package io.stampede.objects.copy;

import io.stampede.objects.model.Calls;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Instantiator;
import io.stampede.objects.model.Sharing;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Copies a record or a lambda. The JVM lets nothing but their constructors set their fields. A record's constructor may
 * change what it is given, which a {@link TrialCopy} finds out.
 */
final class ConstructorCopier extends ClassCopier {

    private final List<Field> fields;
    private final List<Boolean> skipped;
    private final MethodHandle constructor;

    ConstructorCopier(Class<?> type, Predicate<Field> skips) {
        fields = ClassInfo.of(type).fields();
        fields.forEach(field -> field.setAccessible(true));
        skipped = fields.stream().map(skips::test).toList();
        constructor = Instantiator.constructor(type, fields);
    }

    @Override
    @Nullable
    Object[] parts(Object original) {
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            Field field = fields.get(i);
            values[i] = skipped.get(i) ? ClassInfo.unsetValue(field) : ReflectionUtils.getField(field, original);
        }
        return values;
    }

    @Override
    boolean isUnchangeable(Object original) {
        return !skipped.contains(true);
    }

    boolean keepsPlainValues(Object original) {
        for (Field field : fields) {
            Object part = field.getType().isPrimitive() ? null : ReflectionUtils.getField(field, original);
            if (part != null && !Sharing.isPlainValue(part.getClass())) {
                return false;
            }
        }
        return isUnchangeable(original);
    }

    @Override
    boolean inspects(int part) {
        return true;
    }

    @Override
    Object copy(Object master, @Nullable Object[] made, int[] links, int at) {
        try {
            return (Object) constructor.invokeExact(allParts(master, made, links, at));
        } catch (Throwable e) {
            throw Calls.rethrown(e);
        }
    }
}
