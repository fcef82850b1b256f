#include "cut.h"

#include <llvm-c/BitWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace
{

/* Declares a global in the cut when it is first met, and defines it later. */
struct Cutter final : ValueMaterializer {
   Module cut;
   ValueToValueMapTy copies;
   SmallVector<GlobalValue *> pending;

   explicit Cutter(const Module &whole) : cut("", whole.getContext())
   {
      cut.setTargetTriple(whole.getTargetTriple());
      cut.setDataLayout(whole.getDataLayout());
   }

   Value *materialize(Value *value) override
   {
      auto *global = dyn_cast<GlobalValue>(value);
      if (!global)
         return nullptr;

      pending.push_back(global);
      if (auto *function = dyn_cast<Function>(global)) {
         auto *copy =
            Function::Create(function->getFunctionType(), function->getLinkage(),
                             function->getAddressSpace(), function->getName(), &cut);
         copy->setAttributes(function->getAttributes());
         return copy;
      }
      if (auto *variable = dyn_cast<GlobalVariable>(global)) {
         auto *copy = new GlobalVariable(
            cut, variable->getValueType(), variable->isConstant(), variable->getLinkage(),
            nullptr, variable->getName(), nullptr, GlobalValue::NotThreadLocal,
            variable->getAddressSpace());
         copy->copyAttributesFrom(variable);
         return copy;
      }
      return GlobalAlias::create(global->getValueType(), global->getAddressSpace(),
                                 global->getLinkage(), global->getName(), &cut);
   }

   Constant *copy(Constant *constant)
   {
      return MapValue(constant, copies, RF_None, nullptr, this);
   }

   void define(GlobalValue *global)
   {
      if (auto *function = dyn_cast<Function>(global)) {
         auto *clone = cast<Function>(copy(function));
         for (auto [from, to] : zip(function->args(), clone->args()))
            copies[&from] = &to;

         SmallVector<ReturnInst *> returns;
         CloneFunctionInto(clone, function, copies, CloneFunctionChangeType::ClonedModule,
                           returns, "", nullptr, nullptr, this);
      } else if (auto *variable = dyn_cast<GlobalVariable>(global)) {
         cast<GlobalVariable>(copy(variable))
            ->setInitializer(copy(variable->getInitializer()));
      } else {
         cast<GlobalAlias>(copy(global))
            ->setAliasee(copy(cast<Constant>(global->getOperand(0))));
      }
   }

   void add(StringRef list, const MDNode *node)
   {
      cut.getOrInsertNamedMetadata(list)->addOperand(
         MapMetadata(node, copies, RF_None, nullptr, this));
   }
};

bool
is_among(StringRef name, const char *const *names)
{
   while (*names && name != *names)
      names++;
   return *names;
}

} // namespace

LLVMMemoryBufferRef
llvm_cut(LLVMModuleRef module, const char *list, unsigned operand,
         const char *const *other_lists)
{
   Module &whole = *unwrap(module);
   Cutter cutter(whole);

   cutter.add(list, whole.getNamedMetadata(list)->getOperand(operand));
   for (const NamedMDNode &named : whole.named_metadata()) {
      if (!is_among(named.getName(), other_lists)) {
         for (const MDNode *node : named.operands())
            cutter.add(named.getName(), node);
      }
   }
   if (GlobalVariable *initialisers = whole.getNamedGlobal("llvm.global_ctors"))
      cutter.copy(initialisers);

   for (size_t i = 0; i < cutter.pending.size(); i++) {
      if (!cutter.pending[i]->isDeclaration())
         cutter.define(cutter.pending[i]);
   }
   return LLVMWriteBitcodeToMemoryBuffer(wrap(&cutter.cut));
}
