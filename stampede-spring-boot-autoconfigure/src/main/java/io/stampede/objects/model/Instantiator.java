package io.stampede.objects.model;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Creates the objects of copies and of decoded values, and writes their fields. Nothing else does either, so whatever
 * a JVM refuses is found here, and is reported with the option that allows it.
 */
public final class Instantiator {

    private static final boolean HAS_MODULE =
            ClassUtils.isPresent("sun.misc.Unsafe", Instantiator.class.getClassLoader());

    private Instantiator() {}

    /** A handle of type {@code ()Object} that makes an instance without running a constructor. */
    public static MethodHandle allocator(Class<?> type) {
        requireModule();
        // This method touches no memory, so unlike most of its class it is not deprecated and prints no warning.
        return Calls.unchecked(() -> {
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            Field instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            MethodHandle allocate = MethodHandles.lookup().unreflect(unsafe.getMethod("allocateInstance", Class.class));
            return MethodHandles.insertArguments(allocate, 0, instance.get(null), type);
        });
    }

    /** A handle of type {@code (Object[])Object} for the constructor that takes the values of these fields. */
    public static MethodHandle constructor(Class<?> type, List<Field> fields) {
        Class<?>[] types = fields.stream().map(Field::getType).toArray(Class<?>[]::new);
        return Calls.unchecked(() -> MethodHandles.lookup()
                .unreflectConstructor(ReflectionUtils.accessibleConstructor(type, types))
                .asFixedArity()
                .asSpreader(Object[].class, types.length)
                .asType(MethodType.methodType(Object.class, Object[].class)));
    }

    /** A handle that takes an object and a value, and sets the field even if it is final. */
    public static MethodHandle setter(Field field) {
        field.setAccessible(true);
        try {
            return MethodHandles.lookup().unreflectSetter(field);
        } catch (IllegalAccessException e) {
            Module own = Instantiator.class.getModule();
            throw new AccessRefusedException(
                    "This JVM does not let Stampede write the final field "
                            + field.getDeclaringClass().getName() + "." + field.getName() + ".",
                    "Start the JVM with --enable-final-field-mutation="
                            + (own.isNamed() ? own.getName() : "ALL-UNNAMED") + ", or make the class a record.");
        }
    }

    /** Like {@link #setter}, for code that does not compose handles. */
    public static BiConsumer<Object, @Nullable Object> writer(Field field) {
        MethodHandle setter = setter(field).asType(MethodType.methodType(void.class, Object.class, Object.class));
        return (owner, value) -> {
            try {
                setter.invokeExact(owner, value);
            } catch (Throwable e) {
                throw Calls.rethrown(e);
            }
        };
    }

    /** @throws AccessRefusedException if objects of this class cannot be made from their fields */
    static void check(Class<?> type) {
        requireModule();
        for (Field field : ClassInfo.of(type).dataFields()) {
            if (ClassInfo.isFinal(field) && field.trySetAccessible()) {
                setter(field);
            }
        }
    }

    static void requireModule() {
        if (!HAS_MODULE) {
            throw new AccessRefusedException(
                    "This JVM lacks the module jdk.unsupported, which Stampede needs to copy and decode objects.",
                    "Add it with --add-modules jdk.unsupported, to jlink or to java.");
        }
    }
}
