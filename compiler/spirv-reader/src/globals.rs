//! Module-scope variables, and the names and linkage of what a module imports and exports.

use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, LinkageType, Word};

use crate::constants::Constant;
use crate::module::{Module, Operands};
use crate::types::Space;
use crate::{Result, quoted};

impl Module {
    /// What has a kernel's name stays internal: the name goes to the kernel that wraps it.
    fn linkage(&self, id: Word) -> Option<(&str, LinkageType)> {
        let attributes = self.decorations(id, Decoration::LinkageAttributes).next()?;
        let name = attributes.string(2).ok().filter(|&name| !self.kernel_names.contains(name))?;
        Some((name, LinkageType::from_u32(attributes.word(3).ok()?)?))
    }

    pub fn global_name(&self, id: Word) -> String {
        self.linkage(id).map_or_else(|| format!("@.g{id}"), |(name, _)| format!("@{}", quoted(name)))
    }

    /// LLVM's keyword for a definition.
    pub fn linkage_keyword(&self, id: Word) -> &'static str {
        match self.linkage(id) {
            None => "internal",
            Some((_, LinkageType::LinkOnceODR)) => "weak_odr",
            Some(_) => "",
        }
    }

    /// A variable's address is a constant. Built-in variables have none: see [`crate::function::Body`].
    pub fn declare_address(&mut self, variable: &Instruction) -> Result<()> {
        if Space::of(variable.word(0)?)? != Space::Private && !self.is_decorated(variable.id(), Decoration::BuiltIn) {
            self.constants.insert(variable.id(), Constant::Address(self.global_name(variable.id()).into()));
        }
        Ok(())
    }

    /// `, align N` where a variable asks for it.
    pub fn variable_alignment(&self, id: Word) -> Result<String> {
        let by_id = self.decoration(id, Decoration::AlignmentId).map(|id| self.scalar(id)).transpose()?;
        let bytes = self.decoration(id, Decoration::Alignment).map(u64::from).or(by_id);
        Ok(bytes.map_or_else(String::new, |bytes| format!(", align {bytes}")))
    }
}

pub fn variables(module: &Module) -> Result<String> {
    let mut text = String::new();
    for variable in module.variables.iter().filter(|variable| module.constants.contains_key(&variable.id())) {
        let id = variable.id();
        let (space, ty) = module.pointer_of(id)?;
        let (linkage, initial) = match variable.word(1) {
            _ if matches!(module.linkage(id), Some((_, LinkageType::Import))) => ("external", String::new()),
            Ok(initial) => (module.linkage_keyword(id), module.spell_constant(&module.constant(initial)?, ty)?),
            Err(_) if space == Space::Local => ("internal", "undef".to_owned()),
            Err(_) => (module.linkage_keyword(id), "zeroinitializer".to_owned()),
        };
        text += &format!(
            "{} = {linkage} addrspace({}) {} {} {initial}{}\n",
            module.global_name(id),
            space as u8,
            if space == Space::Constant { "constant" } else { "global" },
            module.spell(ty)?,
            module.variable_alignment(id)?,
        );
    }
    Ok(text)
}
