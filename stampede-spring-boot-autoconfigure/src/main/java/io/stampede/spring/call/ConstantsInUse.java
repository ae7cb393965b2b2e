package io.stampede.spring.call;

import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Constants;
import io.stampede.objects.model.MethodCode;
import io.stampede.objects.model.Supertypes;
import io.stampede.spring.method.Operation;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Finds the classes whose static fields a cached method reads, as in {@code orElse(Defaults.GUEST)}, so that its values
 * keep those {@link Constants}. It follows the method's calls through the application's own classes, which are those
 * whose names begin like the bean's, such as {@code com.example}. A call to an interface leads to the beans behind it.
 */
final class ConstantsInUse {

    private record CalledMethod(Class<?> target, String signature) {}

    private final Class<?> bean;
    private final String ownPrefix;
    private final ListableBeanFactory beans;
    private final Set<CalledMethod> seen = new HashSet<>();
    private final Deque<CalledMethod> unread = new ArrayDeque<>();

    private ConstantsInUse(Class<?> bean, ListableBeanFactory beans) {
        this.bean = bean;
        this.beans = beans;
        ownPrefix = bean.getPackageName().replaceFirst("^([^.]+\\.[^.]+).*", "$1");
    }

    static void register(Operation operation, ListableBeanFactory beans) {
        ConstantsInUse search = new ConstantsInUse(operation.owner(), beans);
        search.add(operation.owner(), operation.method().getName() + Type.getMethodDescriptor(operation.method()));
        while (!search.unread.isEmpty()) {
            CalledMethod call = search.unread.remove();
            MethodCode code = ClassFile.of(call.target).methods().get(call.signature);
            if (code != null) {
                search.read(code);
            }
        }
    }

    private void read(MethodCode code) {
        for (MethodCode.Instruction instruction : code.instructions()) {
            if (instruction.opcode() == Opcodes.GETSTATIC) {
                load(instruction.owner()).forEach(Constants::addHolder);
            }
        }
        for (MethodCode.CallSite call : code.calls()) {
            if (call.owner().replace('/', '.').startsWith(ownPrefix)) {
                load(call.owner())
                        .flatMap(this::withImplementations)
                        .forEach(target -> add(target, call.name() + call.descriptor()));
            }
        }
    }

    /** The method may be inherited, so each supertype is searched for it. */
    private void add(Class<?> target, String signature) {
        Supertypes.of(target)
                .filter(type -> !ClassInfo.isJdk(type) && !Operation.isFrameworkClass(type))
                .map(type -> new CalledMethod(type, signature))
                .filter(seen::add)
                .forEach(unread::add);
    }

    private Stream<Class<?>> withImplementations(Class<?> type) {
        String[] names =
                Modifier.isAbstract(type.getModifiers()) ? beans.getBeanNamesForType(type, true, false) : new String[0];
        return Stream.concat(
                Stream.of(type),
                Stream.of(names).<Class<?>>map(name -> Objects.requireNonNullElse(beans.getType(name, false), type)));
    }

    /** Loading runs no static initializer. */
    private Stream<Class<?>> load(String internalName) {
        try {
            return Stream.of(ClassUtils.forName(internalName.replace('/', '.'), bean.getClassLoader()));
        } catch (ClassNotFoundException | LinkageError e) {
            return Stream.empty(); // it belongs to an optional library that is absent
        }
    }
}
