package io.stampede.spring.startup;

import io.stampede.spring.method.Operation;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/** The calls that one class makes, as its class file shows them. Classes have their internal names, with slashes. */
final class ClassFile {

    private static final Log log = LogFactory.getLog(ClassFile.class);

    /** A method of the class. A lambda's body is a method too, whose name the compiler has made up. */
    record Caller(String name, String descriptor, boolean isBridge) {}

    /**
     * A call or a method reference.
     *
     * @param isVirtual false for a call of a static method or a constructor, or through {@code super}
     * @param line 0 if the class file has no line numbers
     */
    record Call(Caller caller, String owner, String name, String descriptor, boolean isVirtual, int line) {}

    final String name;
    final List<Call> calls = new ArrayList<>();

    /** The classes that are declared inside this one, anonymous ones too. */
    final List<String> nested = new ArrayList<>();

    @Nullable
    String superclass;

    @Nullable
    String sourceFile;

    /** The class and the method in which this class is declared, if it is a local or anonymous one. */
    @Nullable
    String enclosingClass;

    @Nullable
    String enclosingMethod;

    private ClassFile(String name) {
        this.name = name;
    }

    /** The type and its superclasses and interfaces, without those of the JDK and of frameworks. */
    static Set<Class<?>> ownSupertypes(Class<?> type) {
        Set<Class<?>> types = new LinkedHashSet<>();
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            types.add(each);
            List.of(each.getInterfaces()).forEach(implemented -> types.addAll(ownSupertypes(implemented)));
        }
        types.removeIf(Operation::isFrameworkClass);
        return types;
    }

    static ClassFile of(Class<?> type) {
        return of(Type.getInternalName(type), type.getClassLoader());
    }

    /** A class that cannot be read makes no calls. */
    static ClassFile of(String name, @Nullable ClassLoader loader) {
        try (InputStream bytes = new ClassPathResource(name + ClassUtils.CLASS_FILE_SUFFIX, loader).getInputStream()) {
            ClassFile file = new ClassFile(name);
            ClassReader reader = new ClassReader(bytes);
            file.superclass = reader.getSuperName();
            reader.accept(file.new Members(), ClassReader.SKIP_FRAMES);
            return file;
        } catch (IOException | RuntimeException e) {
            // A native image has no class files, and a newer compiler may write what ASM does not know.
            log.debug("Class " + name + " cannot be read, so its calls are not checked: " + e);
            return new ClassFile(name);
        }
    }

    private final class Members extends ClassVisitor {

        Members() {
            super(SpringAsmInfo.ASM_VERSION);
        }

        @Override
        public void visitSource(@Nullable String source, @Nullable String debug) {
            sourceFile = source;
        }

        @Override
        public void visitOuterClass(String owner, @Nullable String method, @Nullable String descriptor) {
            enclosingClass = owner;
            enclosingMethod = method;
        }

        @Override
        public void visitInnerClass(String inner, @Nullable String outer, @Nullable String simpleName, int access) {
            if (inner.startsWith(name + "$")) {
                nested.add(inner);
            }
        }

        @Override
        public MethodVisitor visitMethod(
                int access, String method, String descriptor, @Nullable String signature, String @Nullable [] thrown) {
            return new Instructions(new Caller(method, descriptor, (access & Opcodes.ACC_BRIDGE) != 0));
        }
    }

    private final class Instructions extends MethodVisitor {

        private final Caller caller;
        private int line;

        Instructions(Caller caller) {
            super(SpringAsmInfo.ASM_VERSION);
            this.caller = caller;
        }

        @Override
        public void visitLineNumber(int number, Label start) {
            line = number;
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String method, String descriptor, boolean isInterface) {
            boolean virtual = opcode == Opcodes.INVOKEVIRTUAL || opcode == Opcodes.INVOKEINTERFACE;
            calls.add(new Call(caller, owner, method, descriptor, virtual, line));
        }

        @Override
        public void visitInvokeDynamicInsn(String method, String descriptor, Handle factory, Object... arguments) {
            for (Object argument : arguments) {
                if (argument instanceof Handle target) {
                    boolean virtual =
                            target.getTag() == Opcodes.H_INVOKEVIRTUAL || target.getTag() == Opcodes.H_INVOKEINTERFACE;
                    calls.add(new Call(caller, target.getOwner(), target.getName(), target.getDesc(), virtual, line));
                }
            }
        }
    }
}
