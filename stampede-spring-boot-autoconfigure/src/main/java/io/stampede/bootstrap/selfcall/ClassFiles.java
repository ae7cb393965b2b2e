package io.stampede.bootstrap.selfcall;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.core.io.ClassPathResource;

/** Reads the class files of one class loader, each at most once. A class that cannot be read has no methods. */
final class ClassFiles {

    private static final Log log = LogFactory.getLog(ClassFiles.class);

    /** The superclass of what resumes a suspended Kotlin function. It does so by a call, which is no new call. */
    private static final String KOTLIN_CONTINUATION = "kotlin/coroutines/jvm/internal/ContinuationImpl";

    private final @Nullable ClassLoader loader;
    private final Map<String, Map<String, MethodCode>> classes = new HashMap<>();

    ClassFiles(@Nullable ClassLoader loader) {
        this.loader = loader;
    }

    /** The methods that the class of this internal name declares, each under its name followed by its descriptor. */
    Map<String, MethodCode> methodsOf(String owner) {
        return owner.startsWith("java/") ? Map.of() : classes.computeIfAbsent(owner, this::read);
    }

    private Map<String, MethodCode> read(String owner) {
        try (InputStream bytes = new ClassPathResource(owner + ".class", loader).getInputStream()) {
            ClassReader reader = new ClassReader(bytes);
            Methods methods = new Methods(owner);
            if (!KOTLIN_CONTINUATION.equals(reader.getSuperName())) {
                reader.accept(methods, ClassReader.SKIP_FRAMES);
            }
            return methods.found;
        } catch (IOException | RuntimeException e) {
            // A native image has no class files, and a newer compiler may write what ASM does not know.
            log.debug("Class " + owner + " cannot be read, so it is not checked for self-invocation: " + e);
            return Map.of();
        }
    }

    private static final class Methods extends ClassVisitor {

        private final String owner;
        private final Set<Origin.Field> finalFields = new HashSet<>();
        private final Map<String, MethodCode> found = new LinkedHashMap<>();
        private @Nullable String file;

        Methods(String owner) {
            super(SpringAsmInfo.ASM_VERSION);
            this.owner = owner;
        }

        @Override
        public void visitSource(@Nullable String source, @Nullable String debug) {
            file = source;
        }

        @Override
        public @Nullable FieldVisitor visitField(
                int access, String name, String descriptor, @Nullable String signature, @Nullable Object value) {
            if ((access & Opcodes.ACC_FINAL) != 0) {
                finalFields.add(new Origin.Field(owner, name));
            }
            return null;
        }

        @Override
        public MethodVisitor visitMethod(
                int access, String name, String descriptor, @Nullable String signature, String @Nullable [] thrown) {
            MethodCode code = new MethodCode(owner, name, new ArrayList<>(), new HashMap<>());
            found.put(name + descriptor, code);
            return new MethodReader(code, access, descriptor, finalFields, file);
        }
    }
}
