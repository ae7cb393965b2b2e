package io.stampede.copy;

import io.stampede.copy.serial.Calls;
import io.stampede.model.Types;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.Arrays;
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
        fields = type.isRecord()
                ? Arrays.stream(type.getRecordComponents())
                        .map(component -> Calls.unchecked(() -> type.getDeclaredField(component.getName())))
                        .toList()
                : Types.fields(type).toList();
        fields.forEach(field -> field.setAccessible(true));
        skipped = fields.stream().map(skips::test).toList();
        Class<?>[] types = fields.stream().map(Field::getType).toArray(Class<?>[]::new);
        constructor = Calls.unchecked(() -> MethodHandles.lookup()
                .unreflectConstructor(ReflectionUtils.accessibleConstructor(type, types))
                .asFixedArity()
                .asSpreader(Object[].class, types.length)
                .asType(MethodType.methodType(Object.class, Object[].class)));
    }

    @Override
    @Nullable
    Object[] parts(Object original) {
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            Field field = fields.get(i);
            values[i] = skipped.get(i)
                    ? Array.get(Array.newInstance(field.getType(), 1), 0)
                    : ReflectionUtils.getField(field, original);
        }
        return values;
    }

    @Override
    boolean isUnchangeable(Object original) {
        return !skipped.contains(true);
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
