package io.stampede.objects.key;

import io.stampede.objects.model.ClassInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;

/** Reads the instructions of a class's methods. */
final class Bytecode {

    /** One instruction. Its operand is a variable's number, and its owner, name and descriptor are of a member. */
    record Instruction(
            int opcode,
            int operand,
            String owner,
            String name,
            String descriptor,
            @Nullable Label target) {

        Instruction(int opcode, int operand) {
            this(opcode, operand, "", "", "", null);
        }
    }

    /** A method's instructions, and the position of each label among them. */
    static final class Code extends MethodVisitor {

        final List<Instruction> instructions = new ArrayList<>();
        final Map<Label, Integer> positions = new HashMap<>();
        boolean catches;

        private Code() {
            super(SpringAsmInfo.ASM_VERSION);
        }

        @Override
        public void visitLabel(Label label) {
            positions.put(label, instructions.size());
        }

        @Override
        public void visitTryCatchBlock(Label start, Label end, Label handler, String type) {
            catches = true;
        }

        @Override
        public void visitInsn(int opcode) {
            visitVarInsn(opcode, 0);
        }

        @Override
        public void visitIntInsn(int opcode, int operand) {
            visitVarInsn(opcode, operand);
        }

        @Override
        public void visitVarInsn(int opcode, int variable) {
            instructions.add(new Instruction(opcode, variable));
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            visitInsn(opcode);
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            instructions.add(new Instruction(opcode, 0, owner, name, descriptor, null));
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
            visitFieldInsn(opcode, owner, name, descriptor);
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
            visitFieldInsn(Opcodes.INVOKEDYNAMIC, bootstrap.getOwner(), name, descriptor);
        }

        @Override
        public void visitJumpInsn(int opcode, Label label) {
            instructions.add(new Instruction(opcode, 0, "", "", "", label));
        }

        @Override
        public void visitLdcInsn(Object value) {
            visitInsn(Opcodes.LDC);
        }

        @Override
        public void visitIincInsn(int variable, int increment) {
            visitInsn(Opcodes.IINC);
        }

        @Override
        public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... labels) {
            visitInsn(Opcodes.TABLESWITCH);
        }

        @Override
        public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] labels) {
            visitInsn(Opcodes.LOOKUPSWITCH);
        }

        @Override
        public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
            visitInsn(Opcodes.MULTIANEWARRAY);
        }
    }

    private Bytecode() {}

    /**
     * The methods that a class declares, by name and descriptor, such as {@code hashCode()I}. There are none if the
     * class file cannot be read.
     */
    static Map<String, Code> methods(Class<?> type) {
        Map<String, Code> methods = new HashMap<>();
        ClassVisitor visitor = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public MethodVisitor visitMethod(
                    int access, String name, String descriptor, String signature, String[] exceptions) {
                return methods.computeIfAbsent(name + descriptor, unused -> new Code());
            }
        };
        return ClassInfo.readClassFile(type, visitor) ? methods : Map.of();
    }
}
