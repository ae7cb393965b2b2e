package io.stampede.objects.model;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.fixture.FleetTest;
import io.stampede.objects.codec.CodecException;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.key.Keys;
import io.stampede.redis.codec.Fixtures;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ClassWriter;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.NativeDetector;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.objenesis.SpringObjenesis;

/** Prints what Stampede does in a JVM that refuses something. {@link RestrictedJvmTest} starts it. */
final class RestrictedJvmMain extends FleetTest {

    static final class Order {
        final List<String> lines = new ArrayList<>();
    }

    static final class Money {
        final long cents = System.nanoTime();
    }

    static final class Query {
        String text;
    }

    record Price(Money money, List<String> notes) {}

    static class Orders {
        @StampedeSafe(ttl = "1m")
        List<Order> all() {
            return List.of(new Order());
        }
    }

    /** Its values are immutable, so none is ever copied. */
    static class Prices {
        @StampedeSafe(ttl = "1m")
        Price current() {
            return new Price(new Money(), List.of("a", "b", "c"));
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (NativeDetector.inNativeImage()) {
            print("with its file", Keys.isUnusable(Keys.orUnusable(new Query())));
            print("without its file", Keys.isUnusable(Keys.orUnusable(withoutClassFile())));
            return;
        }
        if (arguments.length > 0) {
            refuseFinalFields();
            hideFieldsOf(Query.class);
            print("hidden key", Keys.isUnusable(Keys.orUnusable(new Query())));
            report("hidden", new Query());
        }
        report("order", new Order());
        report("record", new Fixtures.Box<>(new ArrayList<>(List.of(1, 2, 3))));
        new RestrictedJvmMain().start();
    }

    private void start() {
        try (ConfigurableApplicationContext context =
                app(Mode.LOCAL, Prices.class).start().context()) {
            Prices prices = context.getBean(Prices.class);
            print("immutable is cached", prices.current().equals(prices.current()));
        }
        try {
            app(Mode.LOCAL, Orders.class).start().context().close();
        } catch (RuntimeException e) {
            print("start-up", NestedExceptionUtils.getMostSpecificCause(e).getMessage());
        }
    }

    private static void report(String name, Object value) {
        print(name + " copy", new ValueCopier().snapshot(value).refusal());
        try {
            print(name + " codec", Fixtures.copy(value).getClass().getSimpleName());
        } catch (CodecException e) {
            print(name + " codec", e.getMessage());
        }
    }

    private static void print(String name, Object result) {
        System.out.println("> " + name + ": " + result);
    }

    /** Reflection then lists no field of the class, as in a native image that has no hints for it. */
    private static void hideFieldsOf(Class<?> type) throws ReflectiveOperationException {
        Class.forName("jdk.internal.reflect.Reflection")
                .getMethod("registerFieldsToFilter", Class.class, Set.class)
                .invoke(null, type, Set.of("*"));
    }

    /** An object with a field, of a class that may have more fields for all that a native image can tell. */
    private static Object withoutClassFile() throws IllegalAccessException {
        ClassWriter file = new ClassWriter(0);
        file.visit(Opcodes.V17, 0, "io/stampede/objects/model/Unlisted", null, "java/lang/Object", null);
        file.visitField(0, "text", "Ljava/lang/String;", null, null);
        return new SpringObjenesis().newInstance(MethodHandles.lookup().defineClass(file.toByteArray()));
    }

    /** Loads a version of the instantiator that calls {@link #unreflectSetter} in place of the JDK's method. */
    private static void refuseFinalFields() throws IOException, IllegalAccessException {
        ClassWriter changed = new ClassWriter(0);
        ClassVisitor redirect = new ClassVisitor(SpringAsmInfo.ASM_VERSION, changed) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                return new MethodVisitor(api, super.visitMethod(access, name, type, signature, thrown)) {
                    @Override
                    public void visitMethodInsn(int opcode, String owner, String called, String of, boolean itf) {
                        if (called.equals("unreflectSetter")) {
                            String main = RestrictedJvmMain.class.getName().replace('.', '/');
                            String withLookup = "(L" + owner + ";" + of.substring(1);
                            super.visitMethodInsn(Opcodes.INVOKESTATIC, main, called, withLookup, false);
                        } else {
                            super.visitMethodInsn(opcode, owner, called, of, itf);
                        }
                    }
                };
            }
        };
        new ClassReader("io.stampede.objects.model.Instantiator").accept(redirect, 0);
        MethodHandles.lookup().defineClass(changed.toByteArray());
    }

    /** What JDK 26 does under {@code --illegal-final-field-mutation=deny}. */
    static MethodHandle unreflectSetter(MethodHandles.Lookup lookup, Field field) throws IllegalAccessException {
        if (Modifier.isFinal(field.getModifiers())) {
            throw new IllegalAccessException("final field has no write access");
        }
        return lookup.unreflectSetter(field);
    }
}
